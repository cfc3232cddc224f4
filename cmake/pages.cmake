# What the pages and shreds tasks need.
