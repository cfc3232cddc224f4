from hepta.train import start

start("hepta.train.pages.recipe")
