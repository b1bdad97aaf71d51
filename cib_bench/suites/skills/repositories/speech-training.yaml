about: PyTorch code that trains a Conformer CTC speech recogniser from JSON-lines audio manifests.
files:
  README.md: |
    # larkspur

    Trains a Conformer CTC speech recogniser on 16 kHz mono audio.

        python -m larkspur.train configs/base.yaml
        python -m larkspur.decode runs/base/best.pt data/dev.jsonl

    Training runs in one process on one GPU. Each manifest line names a clip, its duration, speaker and transcript.
    Checkpionts are written to `runs/<name>/`. Past scores are in `RESULTS.md`.
  RESULTS.md: |
    # Results

    | Run | Steps | Dev WER | Test WER |
    | --- | --- | --- | --- |
    | small | 100k | 14.2 | 15.0 |
    | base | 200k | 9.8 | 10.6 |
    | base-long | 400k | 9.1 | 10.1 |
  requirements.txt: |
    torch==2.4.1
    torchaudio==2.4.1
    sentencepiece==0.2.0
    soundfile==0.12.1
    jiwer==3.0.4
    pyyaml==6.0.2
  configs/base.yaml: |
    name: base
    seed: 17
    data:
      train: [data/train.jsonl]
      dev: data/dev.jsonl
      batch_size: 32
      max_seconds: 30
    tokenizer: assets/unigram512.model
    model: {layers: 16, dim: 256, heads: 4, vocab: 512}
    optim: {lr: 0.002, warmup_steps: 10000, max_steps: 200000}
    precision: fp16
    log_every: 50
    save_every: 5000
  data/dev.jsonl: |
    {"audio": "clips/d001.flac", "duration": 2.4, "speaker": "s01", "text": "turn left at the bridge"}
    {"audio": "clips/d002.flac", "duration": 3.1, "speaker": "s01", "text": "the last train has already gone"}
    {"audio": "clips/d003.flac", "duration": 1.2, "speaker": "s02", "text": "call me later"}
    {"audio": "clips/d004.flac", "duration": 4.0, "speaker": "s03", "text": "we ordered twelve boxes of paper"}
    {"audio": "clips/d005.flac", "duration": 2.2, "speaker": "s03", "text": "is it going to rain"}
  larkspur/data.py: |
    import json

    import torch
    import torchaudio


    class Clips(torch.utils.data.Dataset):
        def __init__(self, manifest):
            with open(manifest, encoding="utf-8") as f:
                self.rows = [json.loads(line) for line in f]
            self.mel = torchaudio.transforms.MelSpectrogram(16000, n_fft=400, hop_length=160, n_mels=80)

        def __len__(self):
            return len(self.rows)

        def __getitem__(self, i):
            wav, _ = torchaudio.load(self.rows[i]["audio"])
            return self.mel(wav[0]).clamp(min=1e-10).log().T, self.rows[i]["text"]
  larkspur/augment.py: |
    import torchaudio.transforms as T


    def spec_augment(x):
        x = T.FrequencyMasking(27)(x)
        return T.TimeMasking(40)(x)
  larkspur/model.py: |
    import torchaudio
    from torch import nn


    class Recogniser(nn.Module):
        def __init__(self, layers, dim, heads, vocab):
            super().__init__()
            self.subsample = nn.Conv1d(80, dim, kernel_size=4, stride=4)
            self.encoder = torchaudio.models.Conformer(dim, heads, 4 * dim, layers, 31)
            self.head = nn.Linear(dim, vocab)

        def forward(self, feats, lengths):
            x = self.subsample(feats.transpose(1, 2)).transpose(1, 2)
            x, lengths = self.encoder(x, lengths // 4)
            return self.head(x).log_softmax(-1), lengths
  larkspur/loop.py: |
    import torch
    import torch.nn.functional as F


    def step(model, batch, opt, scaler):
        feats, lengths, targets, target_lengths = (t.cuda() for t in batch)
        opt.zero_grad()
        with torch.autocast("cuda"):
            logp, out_lengths = model(feats, lengths)
            loss = F.ctc_loss(logp.transpose(0, 1), targets, out_lengths, target_lengths)
        scaler.scale(loss).backward()
        scaler.step(opt)
        scaler.update()
        return loss.item()
skills:
  - name: import-speech-corpus
    description: >-
      Bring a new collection of recordings and transcripts into the project. Converts audio to 16 kHz mono, segments long
      files, normalises text and writes speaker-disjoint train, dev and test manifests. Use for data that has no manifest here yet.
    body: |
      # Bringing in a corpus

      ## Before converting
      - Read the licence and confirm that it allows training.
      - Record the source, version and checksum.
      - Count files, hours, speakers and sample rates.
      - Leave the originals untouched.

      ## Audio
      1. Decode to 16 kHz mono FLAC.
      2. Split call recordings by channel instead of mixing them.
      3. Cut long files at transcript times, into clips under 30 seconds.
      4. Read each duration from the converted file.

      ## Text
      - Apply Unicode NFC and lower-case it.
      - Spell out numbers as they were spoken.
      - Strip markup and speaker labels; keep apostrophes.
      - Report characters that the tokenizer does not know.

      ## Splits
      - Keep official splits where the corpus has them.
      - Otherwise split by speaker with a fixed seed.
      - Prefix speaker ids with the corpus name.

      ## Output
      - Write one JSON object per clip: `audio`, `duration`, `speaker`, `text`.
      - Use relative paths, and keep audio out of git.
      - Commit the conversion script.
      - Load one batch through `Clips` and report hours per split.
  - name: audit-training-data
    description: >-
      Checks the manifests we already use for bad examples: transcripts that do not match the audio, silent, clipped or
      unreadable files, duplicates, and speakers leaking between splits. Produces a quarantine list. Use when the quality of existing data is in doubt.
    body: |
      # Auditing existing data

      ## Cheap checks first
      1. Every line parses and has all four keys.
      2. Every file exists and decodes to the end.
      3. Stated and real durations agree within 50 ms.
      4. The sample rate is 16 kHz and there is one channel.

      ## Signal
      - Flag clips whose RMS is below -60 dBFS.
      - Flag clips with over 1% of samples at full scale.
      - Hash decoded samples, not file bytes, to find copies.

      ## Transcripts
      - Flag empty text and leftover markup.
      - Look at both tails of characters per second.
      - Rank clips by per-token loss under a trained model.
      - A run of consecutive mismatches suggests shifted rows.
      - High loss can mean a rare accent; do not drop on loss alone.

      ## Leakage
      - Intersect speaker ids across train, dev and test.
      - Intersect audio hashes in the same way.
      - Remove overlap from train so that old test sets stay comparable.

      ## Deliver
      - Write `quarantine.jsonl` with a reason for each clip.
      - Write filtered manifests beside the originals.
      - Delete no audio.
      - Report hours lost per reason and per speaker.
  - name: debug-nan-loss
    description: >-
      Use when training diverges: the loss turns NaN or infinite, spikes and never recovers, or gradients explode.
      Isolates the first bad step and checks mixed precision, CTC length constraints, warmup and clipping.
    body: |
      # Divergence

      ## Catch the step
      1. Resume from the last healthy checkpoint with the same seed.
      2. Log loss, gradient norm, learning rate and scaler value every step.
      3. Stop at the first non-finite value and save that batch.
      4. Replay it in fp32.
      5. Use `torch.autograd.detect_anomaly()` on the replay only.

      ## Read the pattern
      | Pattern | Suspect |
      | --- | --- |
      | Infinite on one batch | target longer than the output |
      | Fine in fp32 | half-precision overflow |
      | Climbs near the end of warmup | peak rate too high |
      | Scaler shrinks towards zero | non-finite forward values |

      ## CTC
      - Output frames must cover the tokens plus one blank per adjacent repeat.
      - Lengths are divided by four in the subsampler.
      - The blank id must never appear in a target.
      - `zero_infinity=True` hides the symptom; count what it hides.

      ## Remedies
      - Prefer bf16 where the card supports it.
      - Call `scaler.unscale_(opt)` before clipping.
      - Lengthen warmup before lowering the peak rate.
      - Check batch-norm running statistics for NaN before resuming.

      ## Confirm
      - Train at least 2,000 steps past the original failure.
  - name: fit-gpu-memory
    description: >-
      Training crashes with CUDA out of memory, or a bigger model or batch will not fit on the card. Lowers peak usage
      through duration bucketing, gradient accumulation and activation checkpointing, and finds tensors that leak between steps.
    body: |
      # Making training fit

      ## Measure
      - Check with `nvidia-smi` that nobody else holds the card.
      - Log `torch.cuda.max_memory_allocated()` and the longest clip per step.
      - Record an allocator snapshot around the failure.

      ## Classify
      - Fails at once: the model or batch is too large.
      - Fails at random: a batch of long clips.
      - Grows steadily: something retains a graph.
      - Fails in validation: gradients are still enabled.
      - Reserved far above allocated: fragmentation.

      ## Remedies, cheapest first
      1. Store `loss.item()` rather than the tensor.
      2. Validate under `torch.inference_mode()`.
      3. Batch by total padded seconds, from duration buckets.
      4. Accumulate gradients to keep the effective batch.
      5. Checkpoint encoder layers with `use_reentrant=False`.
      6. Try `PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True`.

      ## Keep the recipe intact
      - Divide the loss by the number of accumulated batches.
      - Step the scheduler once per optimiser step.
      - Batch norm still sees only the small batch.
      - Say so if any long clips are dropped.

      ## Verify
      - Run the longest possible batch first, with 10% headroom.
      - Report peak memory and step time before and after.
  - name: distributed-training-setup
    description: >-
      Spread a run across several GPUs or machines with torchrun and DistributedDataParallel. Covers samplers, rank-zero
      checkpoints, learning-rate scaling and Slurm launch scripts, as well as NCCL timeouts and ranks that hang.
    body: |
      # More than one GPU

      ## Convert
      1. Read `LOCAL_RANK` and call `torch.cuda.set_device`.
      2. Initialise the process group with the NCCL backend.
      3. Convert batch norm to `SyncBatchNorm`.
      4. Wrap the model in `DistributedDataParallel`.
      5. Use `DistributedSampler` and call `set_epoch` each epoch.

      ## Launch
      - One machine: `torchrun --standalone --nproc-per-node=4 -m larkspur.train configs/base.yaml`.
      - Under Slurm, start one torchrun per node.
      - Give all nodes the same rendezvous endpoint and id.

      ## Keep results comparable
      - The effective batch is the per-rank batch times the world size.
      - Either hold it constant or retune rate and warmup.
      - Offset data seeds by rank.
      - Reduce counts across ranks, not averages.

      ## Files
      - Only rank zero writes logs and checkpoints.
      - Save `model.module.state_dict()`.
      - Load with `map_location="cpu"`.

      ## Hangs
      - Set `NCCL_DEBUG=INFO` and `TORCH_DISTRIBUTED_DEBUG=DETAIL`.
      - Every rank must run the same number of batches.
      - If one rank skips a batch, all must skip it.
      - Never put a collective inside a rank-zero branch.
      - Find the first rank that failed; the others merely time out.
  - name: score-checkpoint-wer
    description: >-
      Measure how accurate a trained checkpoint is: decode held-out audio, compute word and character error rates with
      confidence intervals, break errors down by group, and compare runs. Use whenever fresh accuracy numbers have to be produced.
    body: |
      # Scoring a model

      ## Fix the conditions
      - Record the checkpoint, manifest and tokenizer hashes.
      - Use `model.eval()` with no augmentation.
      - Choose checkpoints and decoding settings on dev only.
      - Touch the test set once, at the end.

      ## Decode
      1. Run `python -m larkspur.decode <checkpoint> <manifest>`.
      2. Keep the reference and hypothesis for every clip.
      3. Confirm that the counts match the manifest.
      4. Score an empty hypothesis as deletions; do not skip it.

      ## Compute
      - Normalise both sides with the same function.
      - WER is total edits over total reference words.
      - Never average per-clip rates.
      - Report substitutions, deletions and insertions separately.
      - Add CER for scripts written without spaces.

      ## Compare
      - Bootstrap over speakers, with 1,000 resamples.
      - Use the same resamples for both systems.
      - Call it a tie when the interval of the difference includes zero.

      ## Break down
      - Group by speaker, duration and any available metadata.
      - Show the word count of each group.
      - List the twenty most frequent confusions.
      - Add the headline figure to `RESULTS.md`.
  - name: export-for-inference
    description: >-
      Turn a trained checkpoint into a deployable ONNX or TorchScript artefact, with dynamic input lengths, optional int8
      quantisation and a numerical parity check. For running the recogniser on servers, phones or browsers without the training code.
    body: |
      # Exporting

      ## Agree on the contract
      - Which runtime and version will load the file?
      - What are the size and latency limits?
      - Who computes the log-mel features?

      ## Prepare
      1. Load the weights on the CPU and drop optimiser state.
      2. Switch to `eval()`.
      3. Wrap the model so that it takes and returns only tensors.
      4. Replace Python branches on lengths with tensor operations.

      ## Export
      - Use ONNX opset 17 unless the runtime needs an older one.
      - Name the inputs `feats` and `lengths`.
      - Mark batch and time as dynamic on inputs and outputs.
      - Treat each tracer warning as a shape that may be frozen.

      ## Parity
      - Compare with PyTorch on 1, 7 and 30 second clips.
      - Include a padded batch of unequal lengths.
      - In fp32, log-probabilities should agree within 1e-3.

      ## Quantise
      - Start with dynamic int8 on the linear layers.
      - Count the sample transcripts that change.
      - Time it on the target device; smaller is not always faster.

      ## Bundle
      - Ship the tokenizer, blank id and feature settings alongside.
      - Include one input with its expected output.
  - name: add-audio-augmentation
    description: >-
      Add or tune on-the-fly distortions of training audio, such as background noise, reverb, speed perturbation, codec
      simulation and SpecAugment masks. Use to make the model robust to acoustic conditions that the clean recordings lack.
    body: |
      # Augmenting audio

      ## Where it goes
      - Transforms live in `larkspur/augment.py`.
      - Waveform effects run before the mel transform, masks after it.
      - Masks expect frequency then time; `Clips` returns the transpose.
      - Dev and test audio is never altered.

      ## Starting points
      | Effect | Range | Probability |
      | --- | --- | --- |
      | Noise | 5 to 20 dB SNR | 0.4 |
      | Room response | RT60 0.2 to 0.9 s | 0.3 |
      | Speed | 0.9, 1.0, 1.1 | 1.0 |
      | Telephone band | 8 kHz and back | 0.2 |

      ## Implement
      1. Expose probability and range in the config.
      2. Draw from torch's generator, which is seeded per worker.
      3. Apply speed, then room, then noise, then codec.
      4. Recompute lengths after changing speed.
      5. Guard the SNR calculation against silence.
      6. Rescale rather than clip.

      ## Check
      - Probability zero returns the input unchanged.
      - The same seed gives the same output.
      - Save ten examples for someone to listen to.
      - Confirm that the loader still keeps the GPU busy.
      - Change one effect per experiment.
  - name: retrain-subword-tokenizer
    description: >-
      Rebuild the SentencePiece vocabulary when its size, alphabet, casing or punctuation has to change, or when characters
      come out as unknown. Includes resizing the CTC output layer and carrying old checkpoints over to the new token ids.
    body: |
      # A new vocabulary

      ## Text
      - Use training transcripts only.
      - Normalise them exactly as the loader will.
      - List character counts and inspect the rare end.
      - Upsample small languages so that they earn pieces.

      ## Train
      1. Use the unigram model type unless comparing alternatives.
      2. Set `character_coverage=1.0` for alphabetic scripts.
      3. Reserve id 0 for the CTC blank with `pad_id=0`.
      4. Set `unk_id=1`, `bos_id=-1` and `eos_id=-1`.
      5. Save under a new name in `assets/`; never overwrite.

      ## Inspect
      - Encoding then decoding returns the normalised text.
      - Dev text yields no unknown pieces.
      - Tokens per second stay well below the 25 output frames.
      - Smaller vocabularies make longer targets.

      ## Carry the model over
      - Update `tokenizer` and `model.vocab` together.
      - Keep the encoder weights.
      - Copy head rows by piece string, never by id.
      - Initialise the remaining rows afresh.
      - Discard the head's optimiser state.

      ## Record
      - Store the tokenizer's hash in new checkpoints.
      - Note that losses are not comparable across vocabularies.
prompts:
  - style: pasted
    use: [debug-nan-loss]
    prompt: |
      step 9850  loss 0.91  gnorm 3.2    scale 16384
      step 9900  loss 1.40  gnorm 88.5   scale 4096
      step 9950  loss 7.73  gnorm 9e+04  scale 8
      step 10000 loss nan   gnorm nan    scale 0.0001
  - style: plain
    use: [import-speech-corpus]
    prompt: The radio archive sent us 300 hours of MP3s with SRT subtitles. Get them into a shape we can train on.
  - style: terse
    use: []
    prompt: what test WER does RESULTS.md list for base?
  - style: long
    use: [audit-training-data]
    prompt: >-
      I was picking a few clips from data/train.jsonl to play at the department open day, and out of about thirty, three
      had text that belonged to some other sentence and one was nothing but hiss. Maybe I was unlucky, but those files
      have been in every run since last year, and the student who assembled them has graduated. Training itself is stable
      and I'm not asking for new scores. I would like to know how widespread this is across the whole set, and to end up
      with a list of the clips we should stop using.
  - style: terse
    use: [fit-gpu-memory]
    prompt: 24-layer config OOMs on my 16 GB card
  - style: typos
    use: [distributed-training-setup]
    prompt: new box has 4 cards but trainig only ever uses the frist one, make it use all of em
  - style: other-language
    use: [score-checkpoint-wer]
    prompt: runs/noisy/best.pt 刚训练完，帮我在 dev 集上跑一下，看看识别错误率是多少。
  - style: plain
    use: []
    prompt: Why does CTC need a blank token at all? I never got the intuition.
  - style: plain
    use: [export-for-inference]
    prompt: The Android team wants our best model as one file under 40 MB that they can run without Python.
  - style: terse
    use: [add-audio-augmentation]
    prompt: mix random cafe chatter into clips during training
  - style: pasted
    use: [retrain-subword-tokenizer]
    prompt: |
      >>> sp.decode(sp.encode("el niño pidió más"))
      'el ni ⁇ o pidi ⁇  m ⁇ s'

      we need to be able to spell these
  - style: plain
    use: [import-speech-corpus, retrain-subword-tokenizer]
    prompt: >-
      We're starting on Greek. I have a folder of raw 48 kHz WAVs and a spreadsheet of sentences that need turning into
      manifests, and our 512 pieces contain no Greek letters, so we need a new set of those too.
  - style: typos
    use: []
    prompt: save a chekpoint every 2000 steps insted of 5000 in base.yaml
  - style: pasted
    use: [import-speech-corpus]
    prompt: |
      Hi, the delivery is on your shared drive now:
        calls/*.wav    8 kHz stereo, agent left, customer right, 5-40 min each
        turns.csv      call_id, channel, start_ms, end_ms, text
      Let us know if anything is unclear.

      From the vendor. Make this usable by our loader.
  - style: terse
    use: [audit-training-data]
    prompt: do any test voices also appear in train?
  - style: long
    use: []
    prompt: >-
      Our grant report is due on Friday and the funder has a new section on computing resources. We trained on a single
      GPU throughout, never ran out of memory, and none of the runs had to be restarted, so the sum ought to be simple.
      The three runs in RESULTS.md are everything we did. Assume 0.45 seconds per step for each of them and an average
      draw of 300 watts. How many GPU hours and how many kilowatt hours does that come to in total? Please show the
      arithmetic so that I can paste it into a footnote.
  - style: other-language
    use: [debug-nan-loss]
    prompt: Примерно на 12-тысячном шаге лосс резко улетает вверх и больше не опускается. Уже третий запуск подряд. Разберись, пожалуйста.
  - style: pasted
    use: [fit-gpu-memory]
    prompt: |
      Traceback (most recent call last):
        File "larkspur/loop.py", line 11, in step
          scaler.scale(loss).backward()
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.72 GiB. GPU 0 has a total capacity of 23.64 GiB
  - style: long
    use: [distributed-training-setup]
    prompt: >-
      Good news from the computing centre: our application went through and from next week we have two nodes with eight
      cards each, for ten days only. The base-long recipe fits comfortably on one card and trains without any trouble, it
      just takes far too long there, and I'd like to try several variants before the paper deadline. They use a queue
      with sbatch, which I've never touched. The data is already copied to their scratch disk. Please do whatever the code
      and the job script need so that a single run keeps all sixteen busy.
  - style: plain
    use: [score-checkpoint-wer]
    prompt: Is base-long really better than base, or is half a point just luck with so few test speakers? Run both and find out.
  - style: pasted
    use: []
    prompt: |
      Traceback (most recent call last):
        File "larkspur/train.py", line 6, in <module>
          import sentencepiece as spm
      ModuleNotFoundError: No module named 'sentencepiece'

      fresh laptop, empty venv. what do I run?
  - style: typos
    use: [export-for-inference]
    prompt: backend ppl want to load best.pt from c++ with onnxruntme, can u convert it
  - style: other-language
    use: [add-audio-augmentation]
    prompt: >-
      Le modèle n'a entendu que des voix de studio. J'aimerais simuler l'écho d'une grande salle sur une partie des extraits
      pendant l'entraînement.
  - style: terse
    use: [fit-gpu-memory, add-audio-augmentation]
    prompt: fix the training OOM, and add speed perturbation
  - style: plain
    use: []
    prompt: Add type hints and a docstring to spec_augment. It should behave exactly as it does now.
  - style: long
    use: [retrain-subword-tokenizer]
    prompt: >-
      The subtitle team tried our output last week and liked the accuracy, but they spend ages putting capitals, commas
      and question marks back in by hand. Our manifests already carry a second field with the fully written form, so the
      data side is done. The obstacle is that the model's 512 output symbols were learned from lower-case text without
      punctuation, so it has no means of producing any of it. I'd like a new symbol inventory that can, and I want to
      continue from the base-long weights instead of spending another week starting from nothing.
  - style: typos
    use: [import-speech-corpus]
    prompt: just downlaoded a welsh dataset, its ogg files plus a tsv. need train/dev/test jsonl out of it
  - style: other-language
    use: []
    prompt: larkspur/data.py の hop_length=160 は、16 kHz の音声だと何ミリ秒に相当しますか？
  - style: plain
    use: [audit-training-data]
    prompt: I suspect the same recordings were imported into train.jsonl twice under different file names. Can you hunt them down?
  - style: terse
    use: [debug-nan-loss]
    prompt: ctc returns inf every few hundred batches
  - style: long
    use: [fit-gpu-memory]
    prompt: >-
      I'm a visiting student and was given the old workstation under the window, which has one 11 GB card. Everyone else
      runs configs/base.yaml on the big server, but I won't get an account there until January. On my machine it trains
      for a few minutes with the loss going down nicely, then hits a batch with several half-minute clips and dies because
      it can't allocate any more. My supervisor says I must keep the effective batch at 32 and may not throw out long
      clips, or my results won't be comparable. Slower is fine. Can you get it running?
  - style: pasted
    use: [distributed-training-setup]
    prompt: |
      [rank2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=48211, OpType=ALLREDUCE) ran for 600031 ms
      [rank0] epoch 1 finished, 6026 batches
      [rank1] epoch 1 finished, 6026 batches

      my branch, always right at the end of the first epoch
  - style: terse
    use: []
    prompt: which GPU does CUDA_VISIBLE_DEVICES=1 select?
  - style: typos
    use: [score-checkpoint-wer]
    prompt: how many words does the new modle get wrong on test? split it by speeker pls
  - style: pasted
    use: [score-checkpoint-wer, export-for-inference]
    prompt: |
      From the product lead:
      > For tomorrow's handover I need (a) the test-set error rate of last night's run, which nobody has measured yet,
      > and (b) that same model as something the web team can run in the browser.

      can you take both
  - style: long
    use: [export-for-inference]
    prompt: >-
      The museum project is going ahead. Each kiosk is a fanless box with a small CPU, no graphics card and no network, and
      the contractor's software is written in C#. They've said firmly that they won't install PyTorch or our repository.
      We already know that base-long is accurate enough, as we tested it on recordings from the hall in spring. Visitors
      may speak for anything between one and twenty seconds. What I need from you is something I can put on a USB stick
      for the contractor, along with some assurance that it computes the same thing as the original.
  - style: pasted
    use: []
    prompt: |
      Reviewer 2: "The manuscript uses WER, CER, CTC and DDP without ever expanding them."

      give me the four expansions
  - style: plain
    use: [add-audio-augmentation]
    prompt: >-
      Customers will be calling over bad phone lines and we have no such recordings. Can we make some of our clean clips
      sound like that as they're loaded for training?
  - style: terse
    use: [retrain-subword-tokenizer]
    prompt: go from 512 word pieces to 2048
  - style: typos
    use: []
    prompt: how many secnds of audio are in data/dev.jsonl, just add up the duraton field
  - style: other-language
    use: [import-speech-corpus]
    prompt: وصلتنا مئة ساعة من التسجيلات الجديدة بصيغة MP3 مع نصوصها في ملف CSV. جهّزها لنستخدمها في التدريب.
  - style: long
    use: [debug-nan-loss, distributed-training-setup]
    prompt: >-
      Two things stand between us and the big run, and I'd like you to take on both this afternoon. The wider model, on a
      single card, gets to about step 8000 and then prints nan for the rest of the night; memory use is only around half,
      so it's not that. The other is that the training script still knows about just one device, whereas the machine we
      have reserved from Thursday has eight and we're billed for all of them. Don't worry about the results table or the
      paper draft, I'll update those myself afterwards.
  - style: pasted
    use: [audit-training-data]
    prompt: |
      skipped clips/t20411.flac: flac decoder lost sync
      skipped clips/t20987.flac: 0 frames
      skipped clips/t31002.flac: manifest says 6.2 s, file has 0.4 s

      Started after the disk move. How much more of our existing train set is damaged?
  - style: plain
    use: []
    prompt: Print the training loss with three decimals and the elapsed time next to it. Just show me the f-string.
  - style: typos
    use: [debug-nan-loss]
    prompt: since swiching to fp16 the gradiants blow up right after warmup and the run never comes back
  - style: plain
    use: [fit-gpu-memory]
    prompt: VRAM use creeps up by about 50 MB every hundred steps until the job gets killed around hour three.
  - style: long
    use: []
    prompt: >-
      We've been given money for a research assistant for six months and HR wants the advert by tomorrow. The person would
      mostly prepare speech corpora, check transcripts, and now and then launch training on the cluster or score a
      checkpoint, always with one of us nearby. Python is essential, PyTorch is nice to have, and a second language would
      be a real advantage. It's twenty hours a week and can be partly remote. Could you draft about 150 words in a friendly
      tone that wouldn't scare off a linguistics student who is unsure about their programming?
  - style: other-language
    use: [distributed-training-setup]
    prompt: Con dos máquinas, el entrenamiento se queda colgado en init_process_group y nunca arranca. En una sola va bien.
  - style: terse
    use: [score-checkpoint-wer]
    prompt: get dev accuracy numbers for the last three snapshots
  - style: other-language
    use: []
    prompt: In der README steht „Checkpionts“. Bitte den Tippfehler korrigieren.
  - style: typos
    use: [audit-training-data, score-checkpoint-wer]
    prompt: go thru train.jsonl for silent or mislabled clips, and seperately i need the test error rate of runs/wide/best.pt
  - style: plain
    use: []
    prompt: Roughly how many parameters do the subsampling convolution and the output layer in model.py have with the base config?
  - style: terse
    use: []
    prompt: gitignore runs/ plus any .pt and .onnx files
  - style: plain
    use: []
    prompt: Is FLAC lossless? A colleague claims that our audio would be better quality if it had been stored as WAV.
