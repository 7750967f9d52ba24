description: Greatest Masi entropy (Nie et al. 2017).
selector: {use: exact, criterion: masi}
