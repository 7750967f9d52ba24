extends: thcsa
description: The fit and cut of thcsa, found in milliseconds by racing least-squares descents.
optimizer: {use: multistart, starts: 32, optimizer: {use: dcf, race: 10, tolerance: 1e-5}}
