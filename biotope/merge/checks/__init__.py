"""Find signs that a merge joined too much or too little, or left a conflict unranked."""
