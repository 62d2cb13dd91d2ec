from nnembed.cli import main

main(prog_name="nnembed")
