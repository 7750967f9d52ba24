description: One skin lesion, seen through a dermoscope.
foreground: dark
leave_out: [padding]
prepare: [field-of-view, {use: channel, index: blue}, clip-outliers, remove-hair, remove-shading]
selector: {use: exact, criterion: otsu}
refine: [smooth-outline, central, remove-faint, {use: close, radius: 0.03}, fill-holes, expand]
