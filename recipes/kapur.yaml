description: Greatest Shannon entropy (Kapur, Sahoo and Wong 1985).
selector: {use: exact, criterion: kapur}
