description: Greatest Tsallis entropy (Portes de Albuquerque et al. 2004).
selector: {use: exact, criterion: tsallis}
