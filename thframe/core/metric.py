"""A metric scores one run of an experiment."""

from typing import ClassVar

import attrs

from thframe.core.component import Component


@attrs.frozen(kw_only=True)
class Metric(Component):
    """One number for one run."""

    kind: ClassVar[str] = "metric"
