"""What generated packages run on. Private: programs import `ndops`, generated code `api`."""

from . import moved

moved.install()
