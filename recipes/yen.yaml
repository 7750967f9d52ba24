description: Greatest correlation (Yen, Chang and Chang 1995).
selector: {use: exact, criterion: yen}
