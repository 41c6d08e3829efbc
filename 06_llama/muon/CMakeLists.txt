# Muon is a library of its own, which needs nothing above stage 03. So llm/ can offer it to the LSTM
# and the GPT, whose programs do not link the rest of this stage.
pop_library(muon USES 03_training_loop)
pop_tests(muon USES muon)
