"""Live audio: deciding as early as the evidence allows, and enrolling while someone speaks."""
