"""Fine-tunes a classifier of three classes, with one label of 3. The weights are random.

plainfault run -- python train.py
"""

import tempfile

from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

config = BertConfig(hidden_size=48, num_hidden_layers=2, intermediate_size=96, num_labels=3)
model = BertForSequenceClassification(config)
reviews = [{"input_ids": [101, 2000 + row, 102], "label": row % 3} for row in range(24)]
reviews[17]["label"] = 3

with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder, per_device_train_batch_size=4, save_strategy="no", disable_tqdm=True
    )
    Trainer(model, arguments, train_dataset=reviews).train()
