"""What generated packages run on. Private: programs import `ndops`, generated code `api`."""

from .stored import moved_modules

moved_modules.install()
