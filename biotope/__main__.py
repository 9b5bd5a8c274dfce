from biotope.cli.app import main

main()
