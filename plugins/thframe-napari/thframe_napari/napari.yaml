name: thframe-napari
display_name: thframe
categories: [Segmentation]
contributions:
  commands:
    - id: thframe-napari.widget
      title: Threshold an image
      python_name: thframe_napari.widget:ThresholdWidget
    - id: thframe-napari.sample
      title: Generate an image of nuclei
      python_name: thframe_napari.sample:nuclei
  widgets:
    - {command: thframe-napari.widget, display_name: Threshold}
  sample_data:
    - {command: thframe-napari.sample, key: nuclei, display_name: Nuclei}
