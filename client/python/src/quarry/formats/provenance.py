"""What quarry's headers say of where a configuration comes from. docs/formats.md lists the keys."""

import re

from quarry.sampling import Provenance


def parse_provenance(text: str, prefix: str = "") -> Provenance:
    return dict(re.findall(rf"^{prefix}([\w.]+) = ([\w.,+-]+)$", text, re.MULTILINE))
