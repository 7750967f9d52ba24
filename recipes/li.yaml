description: Least cross entropy (Li and Lee 1993).
selector: {use: exact, criterion: li}
