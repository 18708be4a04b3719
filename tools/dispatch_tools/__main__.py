from dispatch_tools.command_line import main

main()
