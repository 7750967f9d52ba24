description: The minimum between two smoothed peaks (Prewitt and Mendelsohn 1966).
selector: smoothed-minimum
