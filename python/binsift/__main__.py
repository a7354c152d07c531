"""`python -m binsift`."""

from binsift.cli import main

raise SystemExit(main())
