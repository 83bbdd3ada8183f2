"""The recursions for hidden states with inputs, explicit stays or a longer memory."""
