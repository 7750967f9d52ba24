"""Ways to make numbered objects of a mask."""

from thframe.objects.connected import Connected

OBJECTS = (Connected,)
