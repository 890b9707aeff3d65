from selfrep_sa.cli.main import main

if __name__ == "__main__":
    main()
