from balie_cli.main import main

main()
