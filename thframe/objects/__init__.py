"""Ways to make numbered objects of a mask."""

from thframe.objects.connected import Connected
from thframe.objects.watershed import Watershed

OBJECTS = (Connected, Watershed)
