from midrib.cli import main

raise SystemExit(main())
