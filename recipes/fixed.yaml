description: Your own thresholds, given by --set selector.thresholds=VALUE.
selector: fixed
