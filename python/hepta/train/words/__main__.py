from hepta.train import start

start("hepta.train.words.recipe")
