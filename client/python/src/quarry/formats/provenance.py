"""What quarry's headers say of where a configuration comes from. docs/formats.md lists the keys."""

import re

from quarry.sampling import Provenance


def parse_provenance(text: str) -> Provenance:
    return dict(re.findall(r"^([\w.]+) = ([\w.,+-]+)$", text, re.MULTILINE))
