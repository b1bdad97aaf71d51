from cib_bench.cli import main

raise SystemExit(main())
