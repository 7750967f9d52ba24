description: Midway between two smoothed peaks (Prewitt and Mendelsohn 1966).
selector: intermodes
