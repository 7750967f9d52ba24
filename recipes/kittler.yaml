description: Least error between Gaussian classes (Kittler and Illingworth 1986).
selector: {use: exact, criterion: kittler}
