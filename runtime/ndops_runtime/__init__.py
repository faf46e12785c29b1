"""What generated packages run on. Private: programs import `ndops`, generated code `api`."""

import sys

from .stored import former_modules

sys.meta_path.append(former_modules.Finder())
