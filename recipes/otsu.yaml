description: Least variance within classes (Otsu 1979).
selector: {use: exact, criterion: otsu}
