from zhtop.cli import main

main()
