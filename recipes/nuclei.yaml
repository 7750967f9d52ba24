description: Fluorescent nuclei as numbered objects, with those that touch split.
extends: fluorescence
objects: {use: watershed, neck: 0.98}
