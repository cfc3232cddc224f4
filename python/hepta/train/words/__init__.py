"""Fine-tunes SigLIP's vision tower on Word Magic examples."""
