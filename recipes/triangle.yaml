description: The foot of a single peak (Zack, Rogers and Latt 1977).
selector: triangle
