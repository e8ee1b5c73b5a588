from trainer.worker.main import main

if __name__ == "__main__":
    main()
