# `make` tests the TextMate grammar and builds fairml.vsix.
.PHONY: all
all: node_modules
	npm test
	npm run package

node_modules: package.json
	npm install --no-audit --no-fund
	touch node_modules
