from midrib.cli import program

raise SystemExit(program())
