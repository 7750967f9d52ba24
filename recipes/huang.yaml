description: Least fuzziness (Huang and Wang 1995).
selector: huang
