from fairml.cli.main import main

main(prog_name="fairml")
