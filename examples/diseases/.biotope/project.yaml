name: diseases
purpose: Diseases under Mondo's ids, with the phenotypes that they have and lack
