description: Generalized histogram thresholding (Barron 2020).
selector: ght
