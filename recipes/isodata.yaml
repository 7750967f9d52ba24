description: Midway between the class means (Ridler and Calvard 1978).
selector: isodata
