description: Greatest Rényi entropy of order 0.5.
selector: {use: exact, criterion: renyi}
