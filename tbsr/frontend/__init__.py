"""From audio to segments of features: MFCC, CMN, VAD, pretrained encoders and projections."""
