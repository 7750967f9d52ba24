description: A blend of three Rényi thresholds (Sahoo, Wilkins and Yeager 1997).
selector: sahoo
