from lakewash.cli import main

main()
