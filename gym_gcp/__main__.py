from gym_gcp.cli import main

main()
